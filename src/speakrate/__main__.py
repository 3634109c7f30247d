from speakrate.cli.main import main

main()
