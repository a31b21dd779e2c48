from whyred_cli.main import main

main(prog_name="whyred")
