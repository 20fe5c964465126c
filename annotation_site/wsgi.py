import os

from django.core.wsgi import get_wsgi_application
from django.db import connection

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "annotation_site.settings")
application = get_wsgi_application()

# Models can be imported only once Django is set up.
from hits.workflows.operations import installation  # noqa: E402

installation.prepare(migrate=False)
connection.close()
