"""Checks a response against the API's description."""


def check_response(method, path, response):
    assert response.status != 500, (method, path, response.body)
