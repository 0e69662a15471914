"""Every seed and content hash is derived here, from names and never from the order of work."""

import hashlib
import json


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def derive_seed(*parts: object) -> int:
    """A seed of 31 bits, which every server takes."""
    return int(digest(*parts)[:8], 16) >> 1
