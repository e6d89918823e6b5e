#!/usr/bin/env python3
"""Validates CONFIG_DB contents with yanglint, against the YANG models of their SONiC release.

Usage: sonic_yang.py REPOSITORY DIRECTORY

REPOSITORY is a git clone of sonic-buildimage, with its release branches. DIRECTORY has RELEASE/NAME.json files, each
a map from CONFIG_DB's keys to their fields. The test SonicRelease.WhatIsWrittenKeepsToItsYangModels writes them.
"""
import json
import pathlib
import re
import subprocess
import sys
import tempfile
import xml.etree.ElementTree as xml

YIN = "{urn:ietf:params:xml:ns:yang:yin:1}"


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def write_models(repository, release, directory):
    branch = output_of("git", "-C", repository, "for-each-ref", "--count=1", "--format=%(refname)",
                       f"refs/heads/{release}", f"refs/remotes/origin/{release}").strip()
    for path in output_of("git", "-C", repository, "ls-tree", "-r", "--name-only", branch, "src/sonic-yang-models").split():
        if re.search(r"/yang-(models|templates)/.*\.yang", path):
            text = output_of("git", "-C", repository, "show", f"{branch}:{path}")
            # A few models are templates with a part for each of two validators. CONFIG_DB is checked by the Python one.
            text = re.sub(r'{%-? if yang_model_type == "cvl" -?%}.*?{%-? (else|endif) -?%}', "", text, flags=re.S)
            (directory / pathlib.Path(path).name.removesuffix(".j2")).write_text(re.sub(r"{%.*?%}", "", text))


def model_of(table, directory):
    """The model's file, its namespace, its top container's name, and the table's container."""
    for file in sorted(directory.glob("sonic-*.yang")):
        if re.search(rf"container {table}\s*{{", file.read_text()):
            module = xml.fromstring(output_of("yanglint", "-p", directory, "-f", "yin", file))
            for top in module.findall(YIN + "container"):
                if (container := top.find(f"{YIN}container[@name='{table}']")) is not None:
                    return file, module.find(YIN + "namespace").get("uri"), top.get("name"), container
    return None


def keys_of(yang_list):
    return yang_list.find(YIN + "key").get("value").split()


def add_entry(parent, table, key, fields):
    """Returns False if the model has no place for such a key, as for bgpcfgd's BGP_NEIGHBOR in 202106."""
    parts = key.split("|")
    schema = table.find(f"{YIN}container[@name='{key}']")
    if schema is None:
        lists = [each for each in table.findall(YIN + "list") if len(keys_of(each)) == len(parts)]
        if not lists:
            return False
        schema = lists[0]
    entry = xml.SubElement(parent, schema.get("name"))
    for name, value in zip(keys_of(schema) if schema.tag == YIN + "list" else [], parts):
        xml.SubElement(entry, name).text = value
    inner = schema.find(YIN + "list")  # a map, whose fields are the keys of another list
    for name, value in fields.items():
        if name == "NULL":
            continue
        if inner is None:
            xml.SubElement(entry, name).text = value
            continue
        row = xml.SubElement(entry, inner.get("name"))
        for leaf, text in zip(inner.findall(YIN + "leaf"), (name, value)):
            xml.SubElement(row, leaf.get("name")).text = text
    return True


def validate(file, directory, models):
    """Returns yanglint's complaints, and the tables that the release has no model for."""
    tops, containers, files, unmodelled = {}, {}, set(), set()
    for key, fields in json.loads(file.read_text()).items():
        table, rest = key.split("|", 1)
        if table not in models:
            models[table] = model_of(table, directory)
        if models[table] is None:
            unmodelled.add(table)
            continue
        model, namespace, top, schema = models[table]
        files.add(model)
        if table not in containers:
            containers[table] = xml.SubElement(tops.setdefault(top, xml.Element(top, xmlns=namespace)), table)
        if not add_entry(containers[table], schema, rest, fields):
            unmodelled.add(table)
    data = directory / "data.xml"
    data.write_text("\n".join(xml.tostring(top, encoding="unicode") for top in tops.values()))
    result = subprocess.run(["yanglint", "-p", directory, "-t", "config", *sorted(files), data], capture_output=True, text=True)
    return [line for line in result.stderr.splitlines() if result.returncode != 0 and " warn" not in line], unmodelled


def main(repository, configurations):
    failures = 0
    releases = sorted(pathlib.Path(configurations).iterdir())
    for release in releases:
        with tempfile.TemporaryDirectory() as name:
            write_models(repository, release.name, pathlib.Path(name))
            models = {}
            for file in sorted(release.glob("*.json")):
                complaints, unmodelled = validate(file, pathlib.Path(name), models)
                failures += bool(complaints)
                print(release.name, file.stem, "INVALID" if complaints else "valid", *complaints,
                      f"(no model for {', '.join(sorted(unmodelled))})" if unmodelled else "")
    return 1 if failures or not releases else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)
