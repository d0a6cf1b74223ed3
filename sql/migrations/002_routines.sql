-- Routines that are gone, or whose types have changed.
DROP FUNCTION IF EXISTS
    tranche.tranche_announce, tranche.tranche_choose, tranche.tranche_claim, tranche.tranche_end_step,
    tranche.tranche_execution_state, tranche.tranche_lock_holders, tranche.tranche_parameters, tranche.tranche_progress,
    tranche.tranche_queue, tranche.tranche_state, tranche.tranche_step_state;
