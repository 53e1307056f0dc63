from srbench.cli import main

if __name__ == "__main__":  # a local cluster's workers import this again
    main(prog_name="srbench")
