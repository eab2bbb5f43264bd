"""What every release's sample backup holds. Earlier samples are never made again, so these values must stay."""

from pathlib import Path

SAMPLES = Path(__file__).parent / "samples"

SECRET_KEY = "the-key-of-the-sample-backups-which-guards-nothing-0123456789"
API_KEY = "sample-key-of-no-provider"
RESEARCHER, PASSWORD = "researcher@example.org", "a sample password"
CHARACTER = "Odile Marsh"
# In all that one participant says.
MARKER = "bukharapersimmon"
# Every rating of the study that was unblinded.
SCORE = 3
RUN_UNDER_WAY = "Under way"
UPLOAD = b"Waiting for a worker.\r\n\x00\xff"
