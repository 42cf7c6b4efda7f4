def test_paths_and_the_path_index(shell):
    shell.run("import memory.jsonl")
    assert shell.json("pathrag search --path MEMORY") == {
        "count": 1,
        "matches": [
            {
                "path": "memory.jsonl",
                "segments": ["memory.jsonl"],
                "entities": ["Dredger", "Pilot App", "Tide Gauge"],
            }
        ],
    }
    assert shell.json("pathrag search --path memory --as-agent other")["count"] == 0
    assert shell.run("paths Dredger 'Pilot App' --k-paths 2").stdout.splitlines() == [
        "0.813  Dredger [depends_on →] Tide Gauge [← reads from] Pilot App",
        "1 path, by the default policy: k_paths 2 (given), path_prune_alpha 0.8, path_threshold 0.2, "
        "min_novelty 0.55.",
    ]
    assert shell.json("paths Dredger 'Pilot App' --path-threshold 0.9")["fallback"]
    shell.run("permeability 'Tide Gauge' osmotic_inward")
    assert shell.json("paths Dredger 'Pilot App'")["blocked_by"] == ["Tide Gauge"]
    shell.run("paths Dredger 'Pilot App' --as-agent other", 2)
    assert "from 0 to 1" in shell.run("paths Dredger 'Pilot App' --min-novelty nan", 2).stderr
