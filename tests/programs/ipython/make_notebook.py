import nbformat.v4 as notebook
from nbformat import write

cells = ["def mean(values):\n    return sum(values) / len(values)", "mean([])"]
kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
write(
    notebook.new_notebook(cells=list(map(notebook.new_code_cell, cells)), metadata={"kernelspec": kernel}),
    "means.ipynb",
)
