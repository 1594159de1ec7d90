typo: ; $(CC) -Wall -c typo.c
missing: tables.csv
ignored:
	-rm stale.lock
	$(CC) -Wall -o warning warning.c
