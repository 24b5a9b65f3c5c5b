from supfl_core.cli.main import app

app(prog_name="supfl")
