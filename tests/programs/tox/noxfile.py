import nox


@nox.session(python=False)
def good(session):
    session.run("python", "-c", "print('checked')")


@nox.session(python=False)
def bad(session):
    session.run("python", "-c", "import yaml_schema")
