import pytest

from tests.browser.driver import chromium_path, new_page, running_app, running_browser


@pytest.fixture(scope="package")
def browser():
    if chromium_path() is None:
        pytest.skip("needs Chromium: put it on PATH, or name it in SUPFL_CHROMIUM")
    with running_browser() as browser:
        yield browser


@pytest.fixture(scope="module")
def app_home(tmp_path_factory):
    return tmp_path_factory.mktemp("app")


@pytest.fixture(scope="module")
def app(browser, app_home):
    """The address of a running app. Each file has its own, since features are cached by content."""
    with running_app(app_home) as (address, _):
        yield address


@pytest.fixture
def foreign_errors():
    """The messages of JavaScript errors that a test's host is known to raise by itself."""
    return ()


@pytest.fixture
def page(browser, foreign_errors):
    """A fresh visitor. A JavaScript error fails the test."""
    page = new_page(browser)
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.context.close()
    assert not [error.stack for error in errors if error.message not in foreign_errors]
