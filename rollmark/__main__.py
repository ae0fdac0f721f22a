from rollmark.cli.main import program

program()
