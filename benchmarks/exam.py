"""Write checks/exam-answers.toml: the readers' answers to the exam, and those of these embedded models.

    python benchmarks/exam.py [MODEL...]

Run it after any change to a reader, the exam, or the judge's or the reflector's prompt. Answers that still hold stay.
It needs the trained reader installed.
"""

import asyncio
import json
import sys
from pathlib import Path

from recflect.checks.judge import judge_pack
from recflect.core.options.checking import PATTERNS
from recflect.core.options.models import ModelOptions
from recflect.core.progress import Progress
from recflect.evaluation.auditing import exam
from recflect.evaluation.auditing.examiner import Examiner
from recflect.models.session import Servers, connect, start_servers
from recflect.prompts.pack import built_in_pack

FILE = Path(__file__).parents[1] / "checks" / "exam-answers.toml"
HEADER = "# Written by benchmarks/exam.py. A letter for each text of exam.jsonl: sound, faulty or unsure.\n"
PROMPTS = {"judge": judge_pack().templates["judge"], "reflector": built_in_pack().templates["critique"]}


async def sit(name: str, servers: Servers, options: ModelOptions) -> dict[str, str]:
    async with connect(servers, options, Progress()) as models:
        examiner = Examiner(PATTERNS, {}, None, 1, lambda: None, Progress())
        print(await examiner.of_reflector(models.actors[name], PROMPTS["reflector"]), flush=True)
        print(await examiner.of_judge(models.actors[name]), flush=True)
    return {key.rpartition(" ")[0]: answers for key, answers in examiner.answers.items()}


def main(names: list[str]) -> None:
    answers = {each.reader.name: exam.sit(each) for each in map(exam.exam_checker, (PATTERNS, "trained"))}
    for key, kept in exam.shipped_answers().items():
        if key in (exam.sitting(key.partition(" ")[0], *each) for each in PROMPTS.items()):
            answers[key] = kept
    for name in names:
        with start_servers(options := ModelOptions(model=(name,), timeout=1800), Progress()) as servers:
            answers |= asyncio.run(sit(name, servers, options))
    FILE.write_text(HEADER + "".join(f"{json.dumps(key)} = {json.dumps(each)}\n" for key, each in answers.items()))


if __name__ == "__main__":
    main(sys.argv[1:])
