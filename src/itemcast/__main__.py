import sys

from itemcast.cli import main

sys.exit(main())
