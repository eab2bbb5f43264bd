"""Every reader of files that we wrote, with a small file that it reads."""

import json
from pathlib import Path

from characters.interviews.sittings.invitee_files import read_invitees
from characters.interviews.sittings.script_files import read_script
from characters.workshop.pool_files import read_pool_files
from experiments.library.importing import read_file
from experiments.validation.importing.files import read_answer_file, read_labels
from simulacra_site.llm.audio import as_wav, samples_of
from simulacra_site.tables.ratings import read_ratings
from simulacra_site.transfer.formats import read_source
from simulacra_site.transfer.sources import InMemory
from tests.factories import make_content
from tests.transcripts import files


def imported(data, name):
    return read_source(InMemory({name: data}, "the upload"))


def pools(data, name):
    return read_pool_files({name: data})


def agent(data, name):
    return read_source(
        InMemory(files.agent("ida", [("observation", "I keep bees.")]) | {f"ida/{name}": data}, "agents")
    )


_SAMPLES = {
    "ratings.csv": (read_ratings, "target,Ann,Bo,Zoë\nt1,1,2.5,2\nt2,4,4,5\nt3,3,2,3\nt4,5,4.5,5\n"),
    "invitees.csv": (
        read_invitees,
        "name,email,code,age\nZoë Brandt,zoe@example.org,A1,41\nTom Reyl,tom@example.org,A2,30\n",
    ),
    "script.csv": (read_script, 'question,minutes,aim\n"Where, Zoë, is home?",2.5,Roots\nAnd now?,1,Work\n'),
    "answers.csv": (read_answer_file, "id,wave,date,tea,age\nZoë,1,2026-03-14,Tea,41\nTom,1,2026-03-15,Coffee,30.5\n"),
    "labels.csv": (read_labels, "variable,value,label\ntea,1,Thé\ntea,2,Coffee\n"),
    "questionnaire.csv": (
        read_file,
        "code,type,text,options,min,max\ntea,choice,Thé or coffee?,Tea|Coffee,,\nage,number,How old are you?,,18,99\n",
    ),
    "scenarios.csv": (read_file, 'key,scenario\nlate,"You are late, and Zoë waits."\nlost,You have lost a key.\n'),
    "survey.qsf": (read_file, (Path(__file__).parents[1] / "experiments/library/survey.qsf").read_bytes()),
    "pools.json": (pools, json.dumps({"occupations": ["baker", "café owner"], "hobbies": ["chess", "golf"]})),
    "pools.csv": (pools, "occupations,hobbies\nbaker,chess\ncafé owner,golf\n"),
    "hobbies.txt": (pools, "chess\npétanque\n"),
    "cast.jsonl": (
        imported,
        json.dumps({"format": "simulacra-character/1", "content": make_content().model_dump(mode="json")}),
    ),
    "scratch.json": (agent, files.agent("ida")["ida/scratch.json"]),
    "zoom.vtt": (imported, files.zoom(files.TALK)),
    "teams.vtt": (imported, files.teams(files.TALK)),
    "talk.srt": (imported, files.srt(files.TALK)),
    "talk.txt": (imported, files.plain(files.TALK)),
    "otter.txt": (imported, files.otter(files.TALK)),
    "talk.docx": (imported, files.word(files.TALK)),
    "speech.wav": (lambda data, name: samples_of(data), as_wav(bytes(3200))),
}
READERS = {name: (read, data.encode() if isinstance(data, str) else data) for name, (read, data) in _SAMPLES.items()}
