"""The pages for a browser. They are drawn here, and their scripts act through the API."""

from fastapi import APIRouter

from blockmotif.service.pages import public, work

router = APIRouter(include_in_schema=False)
router.include_router(public.router)
router.include_router(work.router)
