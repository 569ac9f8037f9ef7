from benchyard.cli.main import main

main()
