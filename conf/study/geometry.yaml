title: Three geometries that fit
description: >-
  The thesis gives neither the players' size nor their places. These three choices were fitted, on other seeds, to its
  scripted matches with 1, 3 and 11 players. There BRO beats NO by 72–0, 45–0 and 109–1, and GO beats BRO by 417–0, 481–0
  and 367–3 (Wiering, 7.4.3). A lone GO also beats a team that stands still by 760–0 (7.4.4).
order: 15
by_default: [reference]
seeds: 48

task: soccer
task.games: 0  # no training, so one test phase
sweep:
  task.team_size: [1, 3, 11]
rows:
  - &bro {label: "BRO v NO, default geometry", learner: bro, task.opponent: none}
  - <<: [*bro, &second {task.collide_at: 0.035, task.formation: [
      [0.4, 1.0], [0.8, 0.7], [0.8, 1.3], [1.35, 0.4], [1.35, 0.95], [1.35, 1.05], [1.35, 1.6],
      [1.6, 0.4], [1.6, 0.95], [1.6, 1.05], [1.6, 1.6]]}]
    label: BRO v NO, collisions at 0.035
  - <<: [*bro, &third {task.collide_at: 0.04, task.collect_at: 0.03, task.formation: [
      [0.4, 1.0], [1.0, 0.6], [1.0, 1.4], [1.2, 0.35], [1.2, 0.9], [1.2, 1.1], [1.2, 1.65],
      [1.55, 0.45], [1.55, 0.95], [1.55, 1.05], [1.55, 1.55]]}]
    label: BRO v NO, collisions at 0.04
  - &go {label: "GO v BRO, default geometry", learner: go, task.opponent: 1.0}
  - {<<: [*go, *second], label: "GO v BRO, collisions at 0.035"}
  - {<<: [*go, *third], label: "GO v BRO, collisions at 0.04"}
  - &alone {label: "GO v NO, default geometry", learner: go, task.opponent: none, task.team_size: 1}
  - {<<: [*alone, *second], label: "GO v NO, collisions at 0.035"}
  - {<<: [*alone, *third], label: "GO v NO, collisions at 0.04"}

factors: [task.team_size]
tables: [results]
figures: []
