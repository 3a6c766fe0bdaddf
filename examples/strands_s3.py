"""Strands' S3SessionManager. Needs: pip install strands-agents

S3_ENDPOINT_URL is the address of a mock such as `moto_server`, which accepts any credentials.
"""

import os

os.environ.update(OTEL_SDK_DISABLED="true", AWS_EC2_METADATA_DISABLED="true")

from functools import cache
from uuid import uuid4

import boto3
from strands.session.s3_session_manager import S3SessionManager

from sessiontck import Adapter
from sessiontck.adapters.frameworks import strands

BUCKET = "sessiontck"
ENDPOINT_URL = os.environ["S3_ENDPOINT_URL"]
BOTO_SESSION = boto3.Session("fake", "fake", region_name="us-east-1")


@cache
def create_bucket():
    bucket = BOTO_SESSION.resource("s3", endpoint_url=ENDPOINT_URL).Bucket(BUCKET)
    bucket.create()
    return bucket


def open_repository(location):
    # A manager is a repository of every session, but creates one of its own as it opens.
    manager = S3SessionManager(
        uuid4().hex, create_bucket().name, location.name, BOTO_SESSION, endpoint_url=ENDPOINT_URL
    )
    yield manager
    manager.client.close()


def delete_objects(location):
    # One at a time, since the XML of a batch cannot hold every key.
    for item in create_bucket().objects.filter(Prefix=f"{location.name}/"):
        item.delete()


adapter = Adapter(
    "strands-s3",
    transcript=strands(open_repository),
    cleanup=delete_objects,
    lacks=["local_files"],
)
