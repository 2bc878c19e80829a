"""python -m grader"""

import sys
from pathlib import Path

# "python -m" searches the working directory first, and that may be a submission.
if Path(sys.path[0]).resolve() == Path.cwd().resolve() != Path(__file__).resolve().parent.parent:
    del sys.path[0]

from grader.commands.main import main

if __name__ == "__main__":
    main()
