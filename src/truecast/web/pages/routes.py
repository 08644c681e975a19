"""Every page's route."""

from fastapi import APIRouter

from truecast.web.pages import (
    account,
    answering,
    asking,
    assets,
    downloads,
    managing,
    people,
    question_list,
    question_page,
    signing_in,
    standings,
    upload_page,
)

ROUTERS: list[APIRouter] = [
    answering.router,
    question_page.router,
    question_list.router,
    standings.router,
    signing_in.router,
    account.router,
    managing.router,
    asking.router,
    people.router,
    upload_page.router,
    downloads.router,
    assets.router,
]
