"""The tasks by name. Each has its templates in the folder of that name under `prompts/`."""

from recflect.agents.explanation.task import Explanation
from recflect.agents.knowledge.item import ItemKnowledge
from recflect.agents.knowledge.user import UserKnowledge
from recflect.agents.review.task import Review
from recflect.agents.task import Task

TASKS: dict[str, type[Task]] = {
    "explanation": Explanation,
    "review": Review,
    "user-knowledge": UserKnowledge,
    "item-knowledge": ItemKnowledge,
}
