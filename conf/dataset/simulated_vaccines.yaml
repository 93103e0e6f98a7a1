# A simulated survey of five vaccines, for `surveyrisk target`. It describes no real people or places.
kind: simulated_vaccines
public: true
rows: 3000
areas: 15
planted: 3
reports: 300
seed: 0
