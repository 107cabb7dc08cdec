from tests.hydra_console.api.roles import MONITOR, PEOPLE, Call

TABLE = [Call("GET report", PEOPLE | MONITOR), Call("GET report.csv", PEOPLE | MONITOR)]
