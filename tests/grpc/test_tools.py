"""grpcurl, reflection, and the samples of the manual."""

import os
import re
import subprocess
import sys
from pathlib import Path

import grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from support import GRPCURL, PAGE, PATIENCE_SECONDS, ROOT

SHOWN_ADDRESS = "127.0.0.1:50051"


def run(*command, **options):
    options.setdefault("env", {"PATH": f"{Path(GRPCURL).parent}:{os.defpath}"})
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.run(command, timeout=PATIENCE_SECONDS, **output, **options).stdout


def test_the_descriptors_are_those_of_the_proto_file(tmp_path):
    stored, fresh = "cli/proto/descriptors.binpb", tmp_path / "fresh"
    protoc = "-m grpc_tools.protoc -I cli/proto --include_source_info snowmint/v1/ids.proto -o"
    subprocess.run([sys.executable, *protoc.split(), fresh], cwd=ROOT, check=True)
    assert fresh.read_bytes() == (ROOT / stored).read_bytes(), f"run: python {protoc} {stored}"


def test_both_versions_of_reflection_list_the_services(start):
    node = start()
    services = {"snowmint.v1.Ids", "grpc.health.v1.Health"}
    assert services < set(run(GRPCURL, "-plaintext", node.address, "list").split())
    described = run(GRPCURL, "-plaintext", node.address, "describe", "snowmint.v1.Ids")
    assert "returns ( stream .snowmint.v1.MintResponse )" in described
    with grpc.insecure_channel(node.address, [("grpc.enable_http_proxy", 0)]) as channel:
        assert services < set(ProtoReflectionDescriptorDatabase(channel).get_services())


def test_grpcurl_streams_decodes_and_shows_the_code_of_an_error(start):
    node = start("--counter tickets")

    def call(method, request):
        return run(GRPCURL, "-plaintext", "-d", request, node.address, f"snowmint.v1.Ids/{method}")

    batches = call("Stream", '{"type": "sequential", "name": "tickets", "batches": 3}')
    assert re.findall(r"\d+", batches) == ["1", "2", "3"]
    assert '"worker": "7"' in call("Decode", '{"id": "8388636672"}')
    assert '"reason": "invalid_id"' in call("Decode", '{"id": "x"}')


def test_the_shell_samples_do_what_they_show(start):
    node = start()
    samples = re.findall(r"^\$ (.*)\n([^$`]*)", PAGE, re.MULTILINE)
    assert samples
    for command, shown in samples:
        assert SHOWN_ADDRESS in command
        printed = run("/bin/sh", "-c", command.replace(SHOWN_ADDRESS, node.address))
        assert re.sub(r"\d+", "#", printed) == re.sub(r"\d+", "#", shown)


def test_the_python_sample_does_what_it_shows(start, client_folder):
    [sample] = re.findall(r"^```py\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)
    assert SHOWN_ADDRESS in sample
    sample = sample.replace(SHOWN_ADDRESS, start().address)
    printed = run(sys.executable, "-c", sample, cwd=client_folder).split()
    assert printed[1:] == ["1000"] * 3 + ["invalid_id"]
