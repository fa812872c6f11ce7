"""torch.compile(f, backend="lanewise"). PyTorch finds it through the package's entry point."""

from __future__ import annotations

import logging
import operator
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.partitioners import min_cut_rematerialization_partition
from torch.fx import Graph, GraphModule, Node

from ._decompositions import DECOMPOSITIONS
from ._draft import Draft
from ._nodes import Recording
from ._regions import InPlace, Region, Task, divide
from ._torch import TORCH
from ._updates import in_place_form

aten = torch.ops.aten
_LOG = logging.getLogger("lanewise")

# PyTorch's functions take a microsecond less than the operators behind them.
_QUICKER = {
    aten.addmm.default: torch.addmm,
    aten.bmm.default: torch.bmm,
    aten.expand.default: torch.Tensor.expand,
    aten.mm.default: torch.mm,
    aten.permute.default: torch.permute,
    aten.select.int: torch.select,
    aten.t.default: torch.t,
    aten.transpose.int: torch.transpose,
    aten.unsqueeze.default: torch.unsqueeze,
    aten.view.default: torch.Tensor.view,
}


def _described(tasks: Sequence[Task]) -> str:
    lines = []
    for task in tasks:
        if isinstance(task, Region):
            lines.append(f"  Lanewise: {' '.join(n.name for n in (*task.nodes, *task.copies))}")
        elif isinstance(task, InPlace):
            lines.append(f"  PyTorch, in place: {task.node.name}")
        elif task.op == "call_function":
            lines.append(f"  PyTorch: {task.name}")
    return "\n".join(lines)


def _runner(draft: Draft) -> Callable[..., Any]:
    program = draft.program

    def run_region(*operands: Any) -> Any:
        results = program.run_plainly(*operands)
        if results is NotImplemented:
            return program.run(tuple(TORCH.export(x, 0) for x in operands), 0, TORCH.allocate)
        return results

    return run_region


def _add_call(graph: Graph, region: Region, values: dict[Node, Node]) -> None:
    recording = Recording(f"torch.compile({[*region.copies, *region.results][-1].name})")
    for node in region.nodes:
        recording.record(node)
    draft = recording.finish(region.copies, region.results)
    targets = [values[copy.args[0]] for copy in region.copies]
    call = graph.call_function(_runner(draft), (*map(values.get, recording.inputs), *targets))
    values.update(zip(region.copies, targets, strict=True))
    for place, node in enumerate(region.results, len(targets)):
        values[node] = graph.call_function(operator.getitem, (call, place))


def compile_aten(module: GraphModule, examples: Sequence[Any]) -> Callable[[list[Any]], Any]:
    """For a graph of ATen's operators. The function that this gives takes its arguments in a list,
    and empties that, so that each is freed after its last use."""
    graph = Graph()
    given = graph.placeholder("given")
    values = {
        node: graph.call_function(operator.getitem, (given, place))
        for place, node in enumerate(module.graph.find_nodes(op="placeholder"))
    }
    graph.call_method("clear", (given,))
    tasks = divide(module.graph)
    for task in tasks:
        if isinstance(task, Region):
            _add_call(graph, task, values)
        elif isinstance(task, InPlace):
            values[task.node] = graph.node_copy(task.node, values.__getitem__)
            values[task.node].target = in_place_form(task.node)
        elif task not in values:
            values[task] = graph.node_copy(task, values.__getitem__)
            values[task].target = _QUICKER.get(task.target, task.target)
    if _LOG.isEnabledFor(logging.INFO):
        _LOG.info("A graph runs as:\n%s", _described(tasks))
    forward = GraphModule(module, graph).forward

    def run_graph(arguments: list[Any]) -> Any:
        return forward(arguments)

    vars(run_graph)["_boxed_call"] = True
    return run_graph


def backend(module: GraphModule, examples: Sequence[Any], **options: Any) -> Any:
    """Runs the graph's elementwise operators, reductions and norms as fused passes."""
    if options:
        raise TypeError(f"the lanewise back end takes no {' or '.join(options)}")
    on_host = all(x.device.type == "cpu" for x in examples if isinstance(x, torch.Tensor))
    return aot_autograd(
        fw_compiler=compile_aten,
        decompositions=DECOMPOSITIONS if on_host else {},
        partition_fn=min_cut_rematerialization_partition,
        keep_inference_input_mutations=True,
    )(module, examples)
