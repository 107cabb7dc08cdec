from django.http import Http404, HttpResponse
from django.shortcuts import render

from hydra_console.web.first_jobs import first_jobs
from hydra_console.web.pages import Request, page


@page
def first_job(request: Request, name: str) -> HttpResponse:
    jobs = first_jobs()
    if name not in jobs:
        raise Http404
    job = jobs.pop(name)
    return render(request, "inbox/first_job.html", {"job": job, "jobs": jobs, "still": True})
