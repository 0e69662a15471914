"""RobustExplain's shop: 200 items in 7 categories, and 100 users with two favourite categories each."""

from functools import lru_cache

import numpy as np
import polars as pl

from recflect.core.records import Item, Scale
from recflect.core.seeds import derive_seed
from recflect.data.dataset import Dataset

ITEMS, USERS = 200, 100
FAVOURITE_SHARE = 0.7
START, DAY = 1_704_067_200, 86_400

# Each product of a category comes in each of its variants.
RANGES = {
    "Electronics": (
        "Wireless Compact Portable Smart Waterproof",
        "Speaker Keyboard Camera Charger Headphones Projector",
    ),
    "Clothing": ("Wool Linen Cotton Fleece Silk", "Jacket Scarf Shirt Sweater Trousers Vest"),
    "Books": ("Pocket Illustrated Classic Modern Collected", "Atlas Cookbook Poems Mysteries Biography Fables"),
    "Kitchen": ("Copper Ceramic Steel Glass Enamel", "Kettle Skillet Teapot Saucepan Bowl Pitcher"),
    "Sports": ("Trail Carbon Racing Training Touring", "Helmet Racket Paddle Backpack Skates Bicycle"),
    "Beauty": ("Lavender Almond Citrus Rose Coconut", "Shampoo Soap Lotion Perfume Balm Serum"),
    "Toys": ("Wooden Magnetic Musical Plush Miniature", "Train Robot Puzzle Dinosaur Blocks Castle"),
}
PRICES = ("budget", "mid-range", "premium")


@lru_cache(maxsize=1)
def synthetic_shop(seed: int) -> Dataset:
    rng = np.random.default_rng(derive_seed(seed, "shop"))
    items = _stock(rng)
    appeal = rng.lognormal(0, 0.6, len(items))
    rows = [row for user in range(USERS) for row in _shop(rng, f"u{user + 1:03}", items, appeal)]
    log = pl.DataFrame(rows, schema=["user", "item", "rating", "time"], orient="row")
    sold = set(log["item"])
    return Dataset.build("synthetic", "synthetic shop", Scale(1, 5), log, [item for item in items if item.id in sold])


def _stock(rng: np.random.Generator) -> list[Item]:
    offers = [
        (f"{variant} {product}", category)
        for category, (variants, products) in RANGES.items()
        for variant in variants.split()
        for product in products.split()
    ]
    return [
        Item(f"p{number + 1:03}", offers[index][0], (offers[index][1],), (PRICES[rng.integers(len(PRICES))],))
        for number, index in enumerate(rng.permutation(len(offers))[:ITEMS])
    ]


def _shop(
    rng: np.random.Generator, user: str, items: list[Item], appeal: np.ndarray
) -> list[tuple[str, str, float, int]]:
    favourites = set(rng.choice(list(RANGES), 2, replace=False))
    price = PRICES[rng.integers(len(PRICES))]
    favoured = np.array([item.categories[0] in favourites for item in items])
    weights = appeal * np.array([2.0 if price in item.attributes else 1.0 for item in items])
    time = START + int(rng.integers(90 * DAY))
    rows = []
    for _ in range(rng.integers(10, 51)):
        shelf = weights * (favoured == (rng.random() < FAVOURITE_SHARE))
        index = rng.choice(len(items), p=shelf / shelf.sum())
        weights[index] = 0
        rating = min(max(round(rng.normal(4.2 if favoured[index] else 2.9, 0.9)), 1), 5)
        time += int(rng.exponential(7 * DAY)) + 1
        rows.append((user, items[index].id, float(rating), time))
    return rows
