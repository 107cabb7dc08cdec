from tests.hydra_console.web.roles import Page

TABLE = [
    Page("start/<str:name>", "model"),
    Page("overview"),
    Page("overview/report"),
    Page("overview/report.<str:ending>", "json"),
]
