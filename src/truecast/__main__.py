from truecast.cli.main import main

main()
