import pytest

from evalreport.report.environment import Sandbox


@pytest.fixture(scope="package", autouse=True)
def templates_compiled_once():
    """Each report compiles its templates afresh, which would be a third of these tests' time."""
    compile_template, compiled = Sandbox.compile, {}

    def remembering(sandbox, *arguments):
        if arguments not in compiled:
            compiled[arguments] = compile_template(sandbox, *arguments)
        return compiled[arguments]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Sandbox, "compile", remembering)
        yield
