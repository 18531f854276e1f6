# Makes a document with XQuery, and a report of it with XSLT.
java net.sf.saxon.Query -q:"$APP/sales.xq" -o:out/sales.xml
java net.sf.saxon.Transform -s:out/sales.xml -xsl:"$APP/report.xsl"
