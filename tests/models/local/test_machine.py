import pytest

from magnb.models.local import machine

GB = 2**30


def container(root, groups, files):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": groups}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{text}\n")
    return root


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/", {"memory.max": GB, "cpu.max": "50000 100000"}),
        (
            "0::/pod/user",
            {"pod/memory.max": GB, "pod/user/memory.max": "max", "pod/cpu.max": "100000 100000"},
        ),
        (
            "4:memory:/docker/a\n1:cpu,cpuacct:/docker/a",
            {
                "memory/memory.limit_in_bytes": GB,
                "cpu/cpu.cfs_quota_us": 100000,
                "cpu/cpu.cfs_period_us": 100000,
            },
        ),
    ],
)
def test_a_containers_limits_count(tmp_path, monkeypatch, groups, files):
    monkeypatch.delenv("MAGNB_THREADS", raising=False)
    root = container(tmp_path, groups, files)
    assert (machine.memory_limit(root), machine.threads(root)) == (GB, 1)


def test_no_limit_means_the_whole_machine(tmp_path):
    root = container(tmp_path / "linux", "0::/", {"memory.max": "max", "cpu.max": "max 100000"})
    assert machine.memory_limit(root) == machine.memory_limit(tmp_path) > GB
    assert machine.threads(root) == machine.threads(tmp_path)


def test_the_least_memory_for_the_default_model_holds_the_orchestrators_examples():
    sizes = machine.DEFAULT_MODEL_BYTES, machine.DEFAULT_MODEL_NEEDS, machine.SMOLLM3_TOKEN_BYTES
    assert machine.room_for(*sizes).context_tokens == 4096


@pytest.mark.parametrize(("gigabytes", "tokens"), [(2.5, 2048), (4, 4096), (8, 8192), (64, 8192)])
def test_weights_context_and_cache_fit_in_memory_together(gigabytes, tokens):
    room = machine.room_for(1.1e9, gigabytes * GB)
    assert room.context_tokens == tokens
    assert 1.1e9 + tokens * 197_000 + room.cache_mib * 2**20 < (gigabytes - 0.6) * GB
