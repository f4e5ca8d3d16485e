import base64
import functools
import hmac
import json
import os

import boto3  # Lambda's runtime has it; for the sandbox, pip install boto3


@functools.cache
def signing_key():
    secret = boto3.client("secretsmanager").get_secret_value(SecretId=os.environ["SIGNING_KEY_SECRET"])
    return secret["SecretString"].encode()


def handler(event, context):
    if event["resource"] == "/v1/algorithm":
        return {"statusCode": 200, "body": json.dumps({"algorithm": "HMAC-SHA256"})}

    body = event["body"] or ""
    document = base64.b64decode(body) if event["isBase64Encoded"] else body.encode()
    return {
        "statusCode": 200,
        "headers": {"Content-Type": "application/octet-stream"},
        "isBase64Encoded": True,
        "body": base64.b64encode(hmac.digest(signing_key(), document, "sha256")).decode(),
    }
