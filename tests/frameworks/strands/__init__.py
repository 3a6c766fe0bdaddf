import os

os.environ.update(OTEL_SDK_DISABLED="true", AWS_EC2_METADATA_DISABLED="true")
