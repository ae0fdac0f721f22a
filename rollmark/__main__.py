from rollmark.cli.main import main

main()
