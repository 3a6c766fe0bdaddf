"""Strands' S3SessionManager on moto, without the kit. Each test passes while its fault is there."""

import os

os.environ.update(OTEL_SDK_DISABLED="true", AWS_EC2_METADATA_DISABLED="true")

import boto3
from moto import mock_aws
from strands.session.s3_session_manager import S3SessionManager
from strands.types.session import SessionAgent


@mock_aws
def test_an_object_that_looks_like_the_codecs_marker_becomes_bytes():
    session = boto3.Session("fake", "fake", region_name="us-east-1")
    session.client("s3").create_bucket(Bucket="bucket")
    manager = S3SessionManager("s", "bucket", boto_session=session)
    state = {"value": {"__bytes_encoded__": True, "data": "aGk="}}
    manager.create_agent("s", SessionAgent("default", state, {}))
    assert manager.read_agent("s", "default").state == {"value": b"hi"}
