"""`python -m pdreport`."""

from pdreport.cli import main

main()
