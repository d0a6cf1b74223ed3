SELECT to_regclass('tranche.tranche_remote_log') IS NOT NULL, to_regnamespace('tranche') IS NOT NULL
