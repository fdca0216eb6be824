"""Writers that convert generated versions and grades to output files."""
