"""Runs in graph-tool's own environment: its flat fit of a graph, or its length for given blocks."""

import json
import sys
import time

import graph_tool.all as gt
import numpy as np

task, path = sys.argv[1:]
saved = np.load(path)
graph = gt.Graph(directed=bool(saved["directed"]))
graph.add_vertex(len(saved["block"]))
graph.add_edge_list(np.column_stack([saved["source"], saved["target"]]))
gt.openmp_set_num_threads(1)
gt.seed_rng(1)
start = time.process_time()
if task == "fit":
    state = gt.minimize_blockmodel_dl(graph)
else:
    state = gt.BlockState(graph, b=graph.new_vp("int", vals=saved["block"]))
seconds = time.process_time() - start
print(json.dumps({"seconds": seconds, "length": state.entropy(), "block": state.b.a.tolist()}))
