from sessiontck.cli.main import main

main()
