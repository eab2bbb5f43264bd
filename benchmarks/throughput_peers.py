"""The peers of `throughput`. Each runs in an environment of its own: `python throughput_peers.py NAME`, task on stdin.

It prints when it was done, and the CPU that asking took. Imports and building the task are not counted.
"""

import asyncio
import json
import sys
import time


def bare(task):
    from openai import AsyncOpenAI

    client = AsyncOpenAI(base_url=task["url"], api_key="none", max_retries=0)
    create, options = client.chat.completions.create, "\n".join(task["options"])
    waiting, answers = iter([(who, what) for who in task["personas"] for what in task["questions"]]), []

    async def keep_asking():
        for who, what in waiting:
            messages = [{"role": "system", "content": who}, {"role": "user", "content": f"{what}\n{options}"}]
            reply = await create(model="stand-in", messages=messages, max_tokens=100)
            answers.append(reply.choices[0].message.content)

    async def ask_all():
        await asyncio.gather(*(keep_asking() for _ in range(task["at_once"])))
        return answers.count(task["options"][0])

    return lambda: asyncio.run(ask_all())


def inspect(task):
    import inspect_ai
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ChatMessageSystem, ChatMessageUser
    from inspect_ai.scorer import choice
    from inspect_ai.solver import multiple_choice

    samples = [
        Sample([ChatMessageSystem(content=who), ChatMessageUser(content=what)], choices=task["options"], target="A")
        for who in task["personas"]
        for what in task["questions"]
    ]
    asked = inspect_ai.Task(dataset=samples, solver=multiple_choice(), scorer=choice())
    model = {"model": "openai-api/local/stand-in", "model_base_url": task["url"], "model_args": {"api_key": "none"}}

    def ask_all():
        [log] = inspect_ai.eval(asked, **model, max_connections=task["at_once"], display="none", log_dir="logs")
        return round(log.results.completed_samples * log.results.scores[0].metrics["accuracy"].value)

    return ask_all


def edsl(task):
    """One survey of all the questions, so that EDSL sets up one interview for each persona."""
    from edsl import QuestionMultipleChoice, Survey

    questions = [
        QuestionMultipleChoice(question_name=f"q{number}", question_text=text, question_options=task["options"])
        for number, text in enumerate(task["questions"])
    ]
    return _with_edsl(Survey(questions), task)


def edsl_scenarios(task):
    """One question with a scenario for each wording, so that EDSL sets up one interview for each call."""
    from edsl import QuestionMultipleChoice, ScenarioList

    asked = QuestionMultipleChoice(
        question_name="q", question_text="{{ scenario.text }}", question_options=task["options"]
    )
    return _with_edsl(asked.by(ScenarioList.from_list("text", task["questions"])), task)


def _with_edsl(asked, task):
    from edsl import Agent, Model

    agents = [Agent(traits={"persona": who}) for who in task["personas"]]
    model = Model("stand-in", service_name="openai_compatible", base_url=task["url"], rpm=10**8, tpm=10**11)
    jobs = asked.by(agents).by(model)

    def ask_all():
        local = {"disable_remote_inference": True, "disable_remote_cache": True, "cache": False}
        results = jobs.run(max_concurrency=task["at_once"], **local)
        return sum(list(each["answer"].values()).count(task["options"][0]) for each in results)

    return ask_all


if __name__ == "__main__":
    peers = {"bare": bare, "inspect": inspect, "edsl": edsl, "edsl-scenarios": edsl_scenarios}
    ask = peers[sys.argv[1]](json.load(sys.stdin))
    cpu = time.process_time()
    answered = ask()
    print(json.dumps({"answered": answered, "ended": time.time(), "cpu": time.process_time() - cpu}))
