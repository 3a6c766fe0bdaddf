import os

os.environ["LANGSMITH_TRACING"] = "false"
