CREATE TYPE species AS ENUM ('alder', 'ash', 'beech', 'birch', 'cedar', 'chestnut', 'elm', 'fir', 'hazel', 'larch',
                             'maple', 'oak', 'poplar', 'rowan', 'spruce', 'willow')
