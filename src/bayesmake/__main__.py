from bayesmake.cli import main

main()
