"""Software printouts in the layouts of Excel, SPSS, Minitab, R and the TI-84."""
