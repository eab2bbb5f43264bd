"""A project with one of everything that the API shows, and a request that works for each route."""

from experiments.library.shelf import save_version
from simulacra_site.privacy.bank import asking
from tests.factories import finish_jobs
from tests.judging.building import make_run, make_study, unblind
from tests.privacy.banking import TEA, join, make_bank


class Lab:
    def __init__(self, program, version):
        project, character = program.token.project, str(version.character_id)
        save_version(project=project, name="Drinks", content=asking.read_questions(TEA, tier=1), by=None)
        self.bank = make_bank(project, instruments=["Drinks@1"])
        join(project, 10, tier=3)
        cast = {"characters": [character], "methods": ["prompt"]}
        conversation = program.post("/conversations", cast)["id"]
        turn = program.post(f"/conversations/{conversation}/turns?wait=5", {"text": "Hello."})
        design = {**cast, "instrument": "self-report"}
        run = program.post("/runs", design)["id"]
        finish_jobs()
        study = make_study(make_run(program.user, versions=[version], scenarios=1))
        unblind(study)
        self.ids = {
            "character_id": character,
            "conversation_id": conversation,
            "number": 1,
            "reply_id": turn["replies"][0]["id"],
            "run_id": run,
            "study_id": str(study.pk),
        }
        self.names = {"get_instrument": "Drinks@1", "get_model": "odile-marsh:prompt"}
        questions = {"title": "Tea", "questions": TEA}
        self.bodies = {
            "start_conversation": cast,
            "say": {"text": "And then?"},
            "estimate_run": design,
            "launch_run": design,
            "set_run_budget": {"budget": 1},
            "create_chat_completion": {"model": "odile-marsh:prompt", "messages": [{"role": "user", "content": "Hi."}]},
            "ask_fixed_instrument": {"instrument": "Drinks@1"},
            "propose_questions": questions,
            "ask_open_questions": questions,
        }
