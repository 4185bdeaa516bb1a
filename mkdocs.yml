site_name: pdreport
