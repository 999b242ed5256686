# Loads games and players, waits for approval, and exports each player's totals by year. See football.md.
#   chunkline run football.yaml games=games.csv players=player.csv
job: football
params:
  games: {type: string}
  players: {type: string}
  summary: {type: string, default: summary.csv}
  skip_limit: {type: int, default: 0, identifying: false}
steps:
  - name: load
    parallel:
      - - name: games
          read:
            file: "${params.games}"
            columns: [player, year, team, week, opponent, completes, attempts, passing_yards, passing_tds,
                      interceptions, rushes, rush_yards, receptions, reception_yards, total_tds]
            types: {year: int, week: int, completes: int, attempts: int, passing_yards: int, passing_tds: int,
                    interceptions: int, rushes: int, rush_yards: int, receptions: int, reception_yards: int,
                    total_tds: int}
          write: {collection: football.games, mode: rebuild}
      - - name: players
          read:
            file: "${params.players}"
            columns: [_id, last_name, first_name, position, birth_year, debut_year]
            types: {birth_year: int, debut_year: int}
          skip_limit: "${params.skip_limit}"
          write: {collection: football.players, mode: rebuild}
    next: {FAILED: compensate, "*": sign-off}

  # A failed rebuild leaves its target as it was, so this has only to record that the two may not belong together.
  - name: compensate
    task:
      database: football
      command:
        insert: failed_loads
        documents: [{games: "${params.games}", players: "${params.players}"}]
    run_on_restart: true
    next: fail

  - name: sign-off
    pause: "Check the ${steps.games.written} games and ${steps.players.written} players"

  - name: summarize
    read: {collection: football.games}
    process:
      - $lookup: {from: players, localField: player, foreignField: _id, as: who}
      - $unwind: $who # drops the games of unknown players
      - $group:
          _id: {player: $player, year: $year}
          last_name: {$first: $who.last_name}
          first_name: {$first: $who.first_name}
          completes: {$sum: $completes}
          attempts: {$sum: $attempts}
          passing_yards: {$sum: $passing_yards}
          passing_tds: {$sum: $passing_tds}
          interceptions: {$sum: $interceptions}
          rushes: {$sum: $rushes}
          rush_yards: {$sum: $rush_yards}
          receptions: {$sum: $receptions}
          reception_yards: {$sum: $reception_yards}
          total_tds: {$sum: $total_tds}
    write: {collection: football.summary, mode: rebuild}

  - name: export
    read: {collection: football.summary}
    process:
      - $set: {player: $_id.player, year: $_id.year}
    write:
      file: "${params.summary}"
      fields: [player, last_name, first_name, year, completes, attempts, passing_yards, passing_tds,
               interceptions, rushes, rush_yards, receptions, reception_yards, total_tds]
