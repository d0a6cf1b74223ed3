CREATE TABLE players (
    id text PRIMARY KEY, last_name text, first_name text, position text, birth_year int, debut_year int
);
CREATE TABLE games (
    player_id text, year int, team text, week int, opponent text, completes int, attempts int,
    passing_yards int, passing_td int, interceptions int, rushes int, rush_yards int, receptions int,
    reception_yards int, total_td int
);
CREATE TABLE seasons (player_id text, year int, passing_yards int, total_td int, PRIMARY KEY (player_id, year));
